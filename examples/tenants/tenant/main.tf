variable "name" { type = string }
variable "cidr" { type = string }
variable "first_subnet" { type = string }
variable "alerts" { type = bool }
variable "ami" { type = string }
variable "tags" { type = map(string) }

locals {
  tags = merge(var.tags, { Tenant = var.name })
}

module "network" {
  source = "./network"

  cidr    = var.cidr
  subnets = [coalesce(var.first_subnet, cidrsubnet(var.cidr, 8, 0)), cidrsubnet(var.cidr, 8, 1)]
  tags    = local.tags
}

module "alerts" {
  source = "./topic"

  create = var.alerts
  name   = "${var.name}-alerts"
  tags   = local.tags
}

module "service" {
  source     = "./service"
  depends_on = [module.alerts]

  name   = var.name
  ami    = var.ami
  vpc_id = module.network.vpc_id
  servers = {
    api = { subnet_id = module.network.subnet_ids[0], port = 8080 }
    web = { subnet_id = element(module.network.subnet_ids, 1), tags = { Public = "yes" } }
  }
  tags = local.tags
}

output "servers" { value = module.service.server_ids }
output "topic" { value = module.alerts.arn }
