# Six servers behind a load balancer, which change two at a time. A file named
# sick-N makes the health check of server N fail.
#
#   terraform apply
#   terraform plan -var image=v2 -out=tfplan
#   touch sick-2
#   terraform apply tfplan            # stops after servers 2 and 3; 4 and 5 keep serving
#   rm sick-2
#   terraform apply -resume tfplan    # checks server 2 again, and rolls 4 and 5

variable "image" {
  type    = string
  default = "v1"
}

resource "terraform_data" "balancer" {}

resource "terraform_data" "server" {
  count = 6

  triggers_replace = var.image

  lifecycle {
    max_parallel = 2
  }
}

# An attachment and a health check depend on one server each, so they roll with it.
resource "terraform_data" "attachment" {
  count = length(terraform_data.server)

  triggers_replace = [terraform_data.balancer.id, terraform_data.server[count.index].id]

  provisioner "local-exec" {
    when    = destroy
    command = "echo drained server ${count.index}"
  }
}

resource "terraform_data" "health" {
  count = length(terraform_data.attachment)

  triggers_replace = terraform_data.attachment[count.index].id

  provisioner "local-exec" {
    command = "test ! -e sick-${count.index}"
  }
}
