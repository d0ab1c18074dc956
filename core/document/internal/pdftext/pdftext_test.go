package pdftext

import (
	"bytes"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/spool-bot/spool/internal/fake/fakepdf"
)

func drawn(content string) []byte {
	return fakepdf.Page(fakepdf.Helvetica, fakepdf.Stream("", "BT /F 10 Tf "+content+" ET"))
}

func TestPages(t *testing.T) {
	const characterMap = `1 begincodespacerange <0000> <FFFF> endcodespacerange
		2 beginbfchar <0001> <FB01> <0002> <D83DDE00> endbfchar
		2 beginbfrange <0010> <0011> [<65E5> <672C>] <0020> <0022> <0430> endbfrange`
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"kerning and gaps":     {drawn("[(W) 80 (ord) -300 (next)] TJ"), "Word next"},
		"lines and paragraphs": {drawn("12 TL (a) Tj (b) ' 0 0 (c) \" 0 -30 Td (d) Tj"), "a\nb\nc\n\nd"},
		"cells of a row":       {drawn("(a) Tj 100 0 Td (b) Tj"), "a b"},
		"a turned page":        {drawn("0 1 -1 0 0 0 Tm (ab) Tj (c) Tj 0 -12 Td (d) Tj"), "abc\nd"},
		"escapes":              {drawn("(a\\(b (c) \\351\\200\\\nd) Tj % (comment) Tj\n<6 1 7> Tj"), "a(b (c) é€dap"},
		"an inline image":      {drawn("(a) Tj BI /W 1 ID (\xffEI \x00\xfe( EI (b) Tj"), "ab"},
		"operands missing":     {drawn("Q Td cm \" Tj TJ Do (a) Tj"), "a"},
		"bytes around it":      {slices.Concat([]byte("junk\n"), bytes.Replace(drawn("(a) Tj"), []byte("1.4"), []byte("2.0"), 1), make([]byte, 500)), "a"},
		"content in parts": {
			fakepdf.Page(fakepdf.Helvetica, "[5 0 R 6 0 R]", fakepdf.Stream("", "BT /F 9 Tf (a) Tj"), fakepdf.Stream("", "ET BT 0 -9 Td (b) Tj")), "a\nb",
		},
		"a form with a font of its own": {
			fakepdf.Page("/XObject<</X#201 5 0 R>>", fakepdf.Stream("", "/X#201 Do"),
				fakepdf.Stream("/Subtype/Form/Resources<<"+fakepdf.Helvetica+">>", "BT /F 9 Tf (inner) Tj")), "inner",
		},
		"named glyphs": {
			fakepdf.Page("/Font<</F<</Encoding<</Differences[1/fl/odieresis]>>>>>>", fakepdf.Stream("", `BT /F 9 Tf (\1\2\223) Tj`)), "flö“",
		},
		"a composite font": {
			fakepdf.Page("/Font<</F<</Subtype/Type0/Encoding/Identity-H/ToUnicode 5 0 R/DescendantFonts[<</DW 100/W[1[2000] 2 17 500]>>]>>>>",
				fakepdf.Stream("", "BT /F 10 Tf <0001> Tj 20 0 Td <00100011> Tj 10 0 Td <0022> Tj 9 0 Td <0002> Tj"), fakepdf.Stream("", characterMap)),
			"fi日本в 😀",
		},
	} {
		if got, err := Pages(c.file); err != nil || !slices.Equal(got, []string{c.want}) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func FuzzContent(f *testing.F) {
	f.Add(`[(a\053) -300 <4a>] TJ /N#20 <</A 1>> BDC BI ID x EI 1 2 (b) " 1 beginbfrange <01> <02> [<0041>] endbfrange`)
	f.Fuzz(func(t *testing.T, content string) {
		// The content is the font's character map too, and the page has a letter whatever follows.
		file := fakepdf.Page("/Font<</G<<>>/F<</ToUnicode 4 0 R>>>>", fakepdf.Stream("", "BT /G 9 Tf (a) Tj /F 9 Tf "+content))
		if pages, err := Pages(file); err != nil || !utf8.ValidString(pages[0]) {
			t.Errorf("got %q, %v", pages, err)
		}
	})
}
