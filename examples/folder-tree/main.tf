# A tree of any depth in one block: each folder takes the id of its parent.
# Stock Terraform refuses a block that reads itself.
#
#   terraform apply                                             # parents first
#   terraform destroy -target='terraform_data.folder["eng"]'    # eng and what lies in it

variable "parents" {
  type = map(string)
  default = {
    company  = null
    eng      = "company"
    platform = "eng"
    storage  = "platform"
    sales    = "company"
  }
}

resource "terraform_data" "folder" {
  for_each = var.parents

  input = {
    name   = each.key
    parent = each.value == null ? null : terraform_data.folder[each.value].id
  }
}
