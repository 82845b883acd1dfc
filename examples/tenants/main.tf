# Three tenants from one module, which is written as large shared modules are:
# switches on every block, data sources, typed maps and nested calls. Whatever
# is done to one tenant touches nothing of the others:
#
#   terraform destroy -target='module.tenant["corp"]'
#   terraform apply -exclude='module.tenant["shop"]'
#
# On a real account this costs money. With AWS_ENDPOINT_URL it runs against a mock.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "ami" {
  description = "The image of the servers."
  type        = string
}

variable "release" {
  description = "A tag on every object."
  type        = string
  default     = "1"
}

variable "subnet_overrides" {
  description = "By tenant, a range for its first subnet. One outside the tenant's network fails."
  type        = map(string)
  default     = {}
}

locals {
  tenants = {
    corp = { cidr = "10.1.0.0/16", alerts = true }
    labs = { cidr = "10.2.0.0/16", alerts = false }
    shop = { cidr = "10.3.0.0/16", alerts = true }
  }
}

module "tenant" {
  source   = "./tenant"
  for_each = local.tenants

  name         = each.key
  cidr         = each.value.cidr
  first_subnet = lookup(var.subnet_overrides, each.key, null)
  alerts       = each.value.alerts
  ami          = var.ami
  tags         = { Release = var.release }
}

resource "aws_ssm_parameter" "directory" {
  for_each = module.tenant

  name  = "/tenants/${each.key}"
  type  = "String"
  value = jsonencode({ servers = each.value.servers, topic = each.value.topic })
  tags  = { Release = var.release }
}
