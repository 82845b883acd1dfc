variable "create" {
  type    = bool
  default = true
}
variable "name" { type = string }
variable "ami" { type = string }
variable "vpc_id" { type = string }
variable "tags" { type = map(string) }

variable "servers" {
  type = map(object({
    subnet_id = string
    size      = optional(string, "t3.micro")
    port      = optional(number, 80)
    tags      = optional(map(string), {})
  }))

  validation {
    condition     = alltrue([for server in var.servers : server.port > 0 && server.port < 65536])
    error_message = "Each server needs a valid port."
  }
}

locals {
  servers = { for name, server in var.servers : name => server if var.create }
}

module "firewall" {
  source = "./firewall"

  create = var.create
  name   = var.name
  vpc_id = var.vpc_id
  ports  = { for name, server in local.servers : name => server.port }
  tags   = var.tags
}

resource "aws_lb_target_group" "this" {
  for_each = local.servers

  name     = "${var.name}-${each.key}"
  port     = each.value.port
  protocol = "HTTP"
  vpc_id   = var.vpc_id
  tags     = var.tags
}

resource "aws_instance" "this" {
  for_each = local.servers

  ami                    = var.ami
  instance_type          = each.value.size
  subnet_id              = each.value.subnet_id
  vpc_security_group_ids = [module.firewall.id]
  tags                   = merge(var.tags, each.value.tags, { Name = "${var.name}-${each.key}" })
}

resource "aws_lb_target_group_attachment" "this" {
  for_each = local.servers

  target_group_arn = aws_lb_target_group.this[each.key].arn
  target_id        = aws_instance.this[each.key].id
}

output "server_ids" { value = { for name, server in aws_instance.this : name => server.id } }
