package instancedeps

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// digestForm matches what [Digest] returns: a salt from [rand.Text], and the HMAC in hex.
var digestForm = regexp.MustCompile(`^[A-Z2-7]{26,}:[0-9a-f]{64}$`)

// Digest returns "SALT:HMAC" for a wholly known value. It keeps the salt of
// the previous digest, if there is one, so the two are equal just when the
// values are. Lists and tuples encode alike, as do maps and objects, and marks
// do not count.
func Digest(val cty.Value, previous string) string {
	salt, _, found := strings.Cut(previous, ":")
	if !found {
		salt = rand.Text()
	}
	val, _ = val.UnmarkDeep()
	mac := hmac.New(sha256.New, []byte(salt))
	encode(mac, val)
	return salt + ":" + hex.EncodeToString(mac.Sum(nil))
}

// encode is part of the state's format: a change would replace every object.
// It writes to a hash, which returns no errors.
func encode(w io.Writer, val cty.Value) {
	text := func(tag byte, s string) { _, _ = fmt.Fprintf(w, "%c%d:%s", tag, len(s), s) }
	switch ty := val.Type(); {
	case val.IsNull():
		text('0', "")
	case ty == cty.String:
		text('s', val.AsString())
	case ty == cty.Number:
		text('n', val.AsBigFloat().Text('f', -1))
	case ty == cty.Bool:
		text('b', fmt.Sprint(val.True()))
	default:
		named := ty.IsMapType() || ty.IsObjectType()
		text('(', fmt.Sprint(named))
		for it := val.ElementIterator(); it.Next(); {
			key, element := it.Element()
			if named {
				encode(w, key)
			}
			encode(w, element)
		}
		text(')', "")
	}
}
