package channels

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

// maxFileName, in bytes, leaves room in every platform's limit for names and titles.
const maxFileName = 120

// CheckUpload refuses a file that is empty, or over the platform's limit in bytes.
func CheckUpload(data []byte, limit int) error {
	const megabyte = 1 << 20
	switch {
	case len(data) == 0:
		return &Error{Class: Refused, Err: errors.New("an empty file cannot be sent")}
	case len(data) > limit:
		return &Error{Class: Refused, Err: fmt.Errorf("the file has %d bytes, over the platform's limit of %d MB", len(data), limit/megabyte)}
	}
	return nil
}

// UploadName returns a name that is safe in a multipart header and that no
// platform cuts. Clients go by the extension to show a picture or a player, so it adds one that the media type calls for.
func UploadName(name, mediaType string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`/\"`, r) {
			return '_'
		}
		return r
	}, strings.TrimSpace(name))
	ext := path.Ext(name)
	if want := extensions(mediaType); want != nil && !slices.Contains(want, strings.ToLower(ext)) {
		ext = want[0]
	} else if len(ext) > maxFileName/2 {
		ext = ""
	}
	name = strings.TrimSuffix(name, ext)
	if name == "" {
		name = "file"
	}
	return strings.ToValidUTF8(name[:min(len(name), maxFileName-len(ext))], "") + ext
}

// extensions lists those of a type that clients show in place, the usual one first. Package mime's differ between machines.
func extensions(mediaType string) []string {
	return map[string][]string{
		"image/png":       {".png"},
		"image/jpeg":      {".jpg", ".jpeg"},
		"image/gif":       {".gif"},
		"image/webp":      {".webp"},
		"audio/mpeg":      {".mp3"},
		"audio/mp4":       {".m4a"},
		"audio/ogg":       {".ogg", ".oga", ".opus"},
		"application/ogg": {".ogg", ".oga", ".opus"},
		"audio/wav":       {".wav"},
		"audio/wave":      {".wav"},
		"audio/flac":      {".flac"},
		"video/mp4":       {".mp4"},
	}[mediaType]
}
