variable "create" {
  type    = bool
  default = true
}
variable "cidr" { type = string }
variable "subnets" { type = list(string) }
variable "tags" { type = map(string) }

data "aws_availability_zones" "here" {
  count = var.create ? 1 : 0
}

resource "aws_vpc" "this" {
  count = var.create ? 1 : 0

  cidr_block = var.cidr
  tags       = var.tags
}

resource "aws_subnet" "this" {
  count = var.create ? length(var.subnets) : 0

  vpc_id            = local.vpc_id
  cidr_block        = var.subnets[count.index]
  availability_zone = element(data.aws_availability_zones.here[0].names, count.index)
  tags              = merge(var.tags, { Position = count.index })
}

locals {
  vpc_id = try(aws_vpc.this[0].id, null)
}

output "vpc_id" { value = local.vpc_id }
output "subnet_ids" { value = aws_subnet.this[*].id }
