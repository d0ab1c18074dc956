package httptool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var (
	binaryType  = regexp.MustCompile(`^(image|audio|video|font)/|^application/(pdf|zip|gzip)$`)
	xmlEncoding = regexp.MustCompile(`^<\?xml[^>]{1,100}encoding=["']([\w-]+)`)
)

// bodyText returns a body as UTF-8: HTML as Markdown, and in place of binary data a note.
func bodyText(ctx context.Context, resp *http.Response, data []byte) (text string, binary bool) {
	if len(data) == 0 {
		return "", false
	}
	contentType := resp.Header.Get("Content-Type")
	media := mediaType(contentType)
	if media == "" || media == "application/octet-stream" {
		media = mediaType(http.DetectContentType(data))
	}
	binary = binaryType.MatchString(media) && media != "image/svg+xml"
	if !binary {
		text = decode(data, contentType)
		binary = !strings.HasPrefix(media, "text/") && !utf8.Valid(data) && hasControls(text) || strings.ContainsRune(text, 0)
	}
	switch {
	case binary:
		return fmt.Sprintf("[%d bytes of binary data (%s), which cannot be shown as text]", len(data), cmp.Or(media, "unknown type")), true
	case media != "text/html" && media != "application/xhtml+xml", isJSON(text):
		return text, false
	}
	return markdown(ctx, text, resp.Request.URL), false
}

// hasControls reports characters that no text has.
func hasControls(text string) bool {
	return strings.ContainsFunc(text, func(c rune) bool { return c < '\t' })
}

// decode follows a byte-order mark, then the header, then what the document says of itself.
func decode(data []byte, contentType string) string {
	encoding, name, certain := charset.DetermineEncoding(data, contentType)
	if !certain {
		// The guess looks only at the start, and takes ASCII for Windows-1252.
		if utf8.Valid(data) {
			name = "utf-8"
		} else if label := xmlEncoding.FindSubmatch(data); label != nil {
			encoding, name, _ = charset.DetermineEncoding(nil, mime.FormatMediaType("text/xml", map[string]string{"charset": string(label[1])}))
		} else if strings.HasSuffix(mediaType(contentType), "json") {
			name = "utf-8"
		}
	}
	if name != "utf-8" {
		if decoded, err := encoding.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	return strings.ToValidUTF8(string(bytes.TrimPrefix(data, []byte("\ufeff"))), "\ufffd")
}
