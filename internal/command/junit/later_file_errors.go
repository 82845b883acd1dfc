package junit

import (
	"encoding/xml"

	"github.com/hashicorp/terraform/internal/moduletest"
)

// encodeFileDiagnostics writes what is wrong with a test file as a whole, which no case has.
func encodeFileDiagnostics(enc *xml.Encoder, file *moduletest.File, sources map[string][]byte) error {
	if len(file.Diagnostics) == 0 {
		return nil
	}
	return enc.EncodeElement(&withMessage{Body: getDiagString(file.Diagnostics, sources)}, xml.StartElement{Name: xml.Name{Local: "system-err"}})
}
