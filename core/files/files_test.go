package files_test

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/document"
	"github.com/spool-bot/spool/core/files"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestMain(m *testing.M) {
	document.Enter(os.Exit)
	m.Run()
}

func TestTheTypeComesFromTheBytes(t *testing.T) {
	for _, c := range []struct{ name, data, wantName, wantType string }{
		{"voice.oga", "OggS\x00\x02", "voice.oga", "audio/ogg"},
		{"", "\xff\xd8\xff\xe0", "file.jpg", "image/jpeg"},
		{"clip", "\x00\x00\x00\x1cftypM4A \x00\x00", "clip.m4a", "audio/mp4"},
		{"a.jpg", "\x00\x00\x00\x18ftypheic\x00\x00", "a.jpg", "image/heic"},
		{"speech", "\xff\xf3\x84\x00", "speech.mp3", "audio/mpeg"},
		{"cars.csv", "BMW,3\n", "cars.csv", "text/plain"},
		{"names.csv", "OTTO,3\n", "names.csv", "text/plain"},
		{"a.txt", strings.Repeat("-", 32) + "HELP", "a.txt", "text/plain"},
		{"a.otf", "OTTO\x00\x0a", "a.otf", "font/otf"},
		{"Makefile", "all:", "Makefile", "text/plain"},
		{"../../a\nb\u202e.txt", "x", "a_b_.txt", "text/plain"},
		{"..", "\x00", "file", "application/octet-stream"},
		{strings.Repeat("é", 200) + ".pdf", "%PDF-", strings.Repeat("é", 48) + ".pdf", "application/pdf"},
	} {
		if f := files.Describe(c.name, []byte(c.data)); f.Name != c.wantName || f.Type != c.wantType {
			t.Errorf("%q is %q, %s; want %q, %s", c.name, f.Name, f.Type, c.wantName, c.wantType)
		}
	}
}

func TestAWebPageIsAnImpostorOnlyUnderAnotherKindOfName(t *testing.T) {
	for name, want := range map[string]bool{"cat.PNG": true, "a.pdf": true, "": true, "page.html": false, "App.vue": false, "a.txt": false} {
		if got := files.Impostor(name, files.Describe(name, []byte("<html>Sign in"))); got != want {
			t.Errorf("%q: got %v", name, got)
		}
	}
}

func TestShrinkTurnsAPhotoUpright(t *testing.T) {
	sideways := image.NewGray(image.Rect(0, 0, 4000, 64))
	for i := range sideways.Pix {
		if i%4000 < 2000 {
			sideways.Pix[i] = 0xff
		}
	}
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, sideways, nil); err != nil {
		t.Fatal(err)
	}
	const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	photo := slices.Insert(plain.Bytes(), 2, []byte(turnRight)...)
	small, err := new(files.Decoder).Shrink(t.Context(), files.Describe("", photo), photo)
	if err != nil {
		t.Fatal(err)
	}
	upright, err := jpeg.Decode(bytes.NewReader(small))
	if err != nil {
		t.Fatal(err)
	}
	shade := func(y int) uint8 { return color.GrayModel.Convert(upright.At(16, y)).(color.Gray).Y }
	if size := upright.Bounds().Size(); size != image.Pt(32, 2000) || shade(10) < 200 || shade(1990) > 50 {
		t.Errorf("got %v, from %d at the top to %d", size, shade(10), shade(1990))
	}
}

func TestShrinkRefusesWhatWouldTakeTooMuchMemory(t *testing.T) {
	huge := []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00")
	if _, err := new(files.Decoder).Shrink(t.Context(), files.Describe("", huge), huge); err == nil || !strings.Contains(err.Error(), "megapixels") {
		t.Errorf("got %v", err)
	}
}

func FuzzShrink(f *testing.F) {
	f.Add(fakemodel.Picture(3000, 1))
	f.Add([]byte("GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;Exif\x00\x00II*\x00\x08\x00\x00\x00\x01\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		small, _ := new(files.Decoder).Shrink(t.Context(), files.Describe("", data), data)
		if small != nil && files.Describe("", small).Type != "image/jpeg" {
			t.Error("the copy is no JPEG")
		}
	})
}
