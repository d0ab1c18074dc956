package document

import (
	"fmt"

	"golang.org/x/net/html/charset"

	"github.com/spool-bot/spool/core/internal/convert"
	"github.com/spool-bot/spool/core/internal/htmltext"
)

func fromHTML(data []byte) (convert.Output, error) {
	declared, name, _ := charset.DetermineEncoding(data, "")
	if name == "utf-8" || name == "windows-1252" {
		declared = nil // These are also its guesses, and decode reads any mix of the two.
	}
	page, err := decode(data, declared)
	if err != nil {
		return convert.Output{}, err
	}
	text, err := htmltext.Markdown(page, nil)
	if err != nil {
		return convert.Output{}, fmt.Errorf("its HTML cannot be converted: %w", err)
	}
	return convert.Output{Content: text}, nil
}
