module strand

go 1.26.0

// These packages compile only inside the assembled tree.
ignore ./internal

require (
	github.com/hashicorp/terraform v1.13.3
	github.com/rogpeppe/go-internal v1.16.0
)

require (
	github.com/hashicorp/go-version v1.7.0 // indirect
	golang.org/x/sys v0.33.0 // indirect
	golang.org/x/tools v0.33.0 // indirect
)
