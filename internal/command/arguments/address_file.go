package arguments

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

const (
	maxAddressFileBytes = 16 << 20
	maxAddressBytes     = 16 << 10
	// A file of some other kind has an error on every line.
	maxAddressFileErrors = 5
)

// readAddressFile reads the file of -target-file, -exclude-file or -protect-file.
func readAddressFile(option, path string) ([]instancedeps.Pattern, tfdiags.Diagnostics) {
	text, err := readLimitedText(path)
	if err != nil {
		return nil, optionError("Failed to read address file", "The file %q given to %s could not be read: %s.", path, option, err)
	}
	return parseAddressFile(path, text)
}

func readLimitedText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	src, err := io.ReadAll(io.LimitReader(file, maxAddressFileBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	if len(src) > maxAddressFileBytes {
		return "", fmt.Errorf("it is larger than the limit of %d MiB", maxAddressFileBytes>>20)
	}
	src, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), src)
	return string(src), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func parseAddressFile(path, text string) (patterns []instancedeps.Pattern, diags tfdiags.Diagnostics) {
	number := 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		number++
		// Files that were joined together have byte order marks inside.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		pattern, problem := parseAddressLine(line)
		if problem == "" {
			patterns = append(patterns, pattern)
			continue
		}
		diags = diags.Append(optionError(fmt.Sprintf("Invalid address in %s, line %d", path, number),
			"Each line must be one address, or a comment that starts with #. This one is %.200q.\n\n%s", line, problem))
		if len(diags) == maxAddressFileErrors {
			break
		}
	}
	return patterns, diags
}

func parseAddressLine(line string) (pattern instancedeps.Pattern, problem string) {
	if len(line) > maxAddressBytes {
		return pattern, fmt.Sprintf("It is longer than the limit of %d KiB.", maxAddressBytes>>10)
	}
	if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
		return pattern, "It is not UTF-8 text. Save the file as UTF-8."
	}
	pattern, err := instancedeps.ParsePattern(line)
	if err != nil {
		return pattern, err.Error()
	}
	return pattern, ""
}
