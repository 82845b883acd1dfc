package backend

import (
	"os"

	"github.com/mitchellh/go-homedir"
)

// ReadPathOrContents serves the gcs backend, whose credentials and key may
// each be given inline or as the name of a file.
func ReadPathOrContents(value string) (string, error) {
	path, err := homedir.Expand(value)
	if err != nil {
		return "", err
	}
	if !exists(path) {
		return value, nil
	}
	contents, err := os.ReadFile(path)
	return string(contents), err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
