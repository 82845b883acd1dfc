variable "create" { type = bool }
variable "name" { type = string }
variable "vpc_id" { type = string }
variable "ports" { type = map(number) }
variable "tags" { type = map(string) }

resource "aws_security_group" "this" {
  count = var.create ? 1 : 0

  name   = var.name
  vpc_id = var.vpc_id
  tags   = var.tags

  dynamic "ingress" {
    for_each = var.ports

    content {
      description = ingress.key
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["10.0.0.0/8"]
    }
  }
}

output "id" { value = try(aws_security_group.this[0].id, null) }
