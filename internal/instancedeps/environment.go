package instancedeps

import (
	"fmt"
	"os"
	"strings"
)

const modeVariable = "TF_DEPENDENCIES"

// ModeFromEnv returns the mode that the user chose for the command line.
// Commands call [CheckEnv] before they come this far.
func ModeFromEnv() Mode {
	if mode := Mode(strings.TrimSpace(os.Getenv(modeVariable))); mode != Off {
		return mode
	}
	return PerInstance
}

// CheckEnv refuses a value of TF_DEPENDENCIES that is no mode.
func CheckEnv() error {
	if mode := ModeFromEnv(); mode != PerInstance && mode != PerResource {
		return fmt.Errorf("invalid value %q for the environment variable %s: it must be %q, which is the default, or %q",
			mode, modeVariable, PerInstance, PerResource)
	}
	return nil
}
