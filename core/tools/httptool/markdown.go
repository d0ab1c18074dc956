package httptool

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spool-bot/spool/core/internal/htmltext"
)

// maxPageBytes keeps a conversion small enough for the daemon's own process, so that a call starts no other.
const maxPageBytes = 4 << 20

// markdown converts the page at an address. One that cannot be parsed stays as it is.
func markdown(page string, at *url.URL) string {
	var note string
	if len(page) > maxPageBytes {
		page = strings.ToValidUTF8(page[:maxPageBytes], "")
		note = fmt.Sprintf("\n\n[The page is cut off here, at %d MiB of HTML.]", maxPageBytes>>20)
	}
	text, err := htmltext.Markdown(page, at)
	if err != nil {
		return page + note
	}
	return text + note
}
