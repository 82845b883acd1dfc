module strand

go 1.26.0

// These packages compile only inside the assembled tree.
ignore ./internal
