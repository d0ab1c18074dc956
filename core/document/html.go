package document

import (
	"fmt"

	"golang.org/x/net/html/charset"

	"github.com/spool-bot/spool/core/internal/htmltext"
)

func fromHTML(data []byte) (Document, error) {
	declared, name, _ := charset.DetermineEncoding(data, "")
	if name == "utf-8" || name == "windows-1252" {
		declared = nil // These are also its guesses, and decode reads any mix of the two.
	}
	page, err := decode(data, declared)
	if err != nil {
		return Document{}, err
	}
	text, err := htmltext.Markdown(page, nil)
	if err != nil {
		return Document{}, fmt.Errorf("its HTML cannot be converted: %w", err)
	}
	return Document{Format: HTML, Text: text}, nil
}
