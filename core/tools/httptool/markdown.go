package httptool

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/spool-bot/spool/core/internal/htmltext"
)

// maxPageBytes is how much of a page is converted.
const maxPageBytes = 4 << 20

// markdown converts the page at an address. One that cannot be converted stays as it is, under a note that says why.
func markdown(ctx context.Context, page string, at *url.URL) string {
	var note string
	if len(page) > maxPageBytes {
		page = strings.ToValidUTF8(page[:maxPageBytes], "")
		note = fmt.Sprintf("\n\n[The page is cut off here, at %d MiB of HTML.]", maxPageBytes>>20)
	}
	text, err := htmltext.WebPage(ctx, page, at)
	if err != nil {
		return fmt.Sprintf("[The page is left as HTML: %v.]\n\n%s%s", err, page, note)
	}
	return text + note
}
