package main
func checkShadows([]string) error { return nil }
