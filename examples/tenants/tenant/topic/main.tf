variable "create" { type = bool }
variable "name" { type = string }
variable "tags" { type = map(string) }

data "aws_caller_identity" "this" {
  count = var.create ? 1 : 0
}

resource "aws_sns_topic" "this" {
  count = var.create ? 1 : 0

  name = var.name
  tags = var.tags
}

data "aws_iam_policy_document" "publish" {
  count = var.create ? 1 : 0

  statement {
    actions   = ["sns:Publish"]
    resources = [aws_sns_topic.this[0].arn]

    principals {
      type        = "AWS"
      identifiers = ["arn:aws:iam::${data.aws_caller_identity.this[0].account_id}:root"]
    }
  }
}

resource "aws_sns_topic_policy" "this" {
  count = var.create ? 1 : 0

  arn    = aws_sns_topic.this[0].arn
  policy = data.aws_iam_policy_document.publish[0].json
}

output "arn" { value = try(aws_sns_topic.this[0].arn, null) }
