package knowledge

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/internal/folder"
)

const (
	// maxMatches is how many passages a search for words returns.
	maxMatches = 8
	maxWords   = 24
	// phraseBonus exceeds any other score.
	phraseBonus = 1e6
)

// current returns the folder as it is now, or as near to that as a short wait allows.
func (b *Base) current(ctx context.Context) (*folderSnapshot, error) {
	b.library.loop.catchUp(ctx)
	s := b.library.snapshot.Load()
	if s.err != nil {
		return nil, unavailable(s.err)
	}
	return s, nil
}

func unavailable(cause error) error {
	return tools.Fail("unavailable", fmt.Sprintf("The folder of documents cannot be read: %v.", cause))
}

// scope checks the arguments of a search, and returns the files that it covers.
func (b *Base) scope(ctx context.Context, args arguments) (s *folderSnapshot, within func(*file) bool, err error) {
	if strings.TrimSpace(args.query) == "" {
		return nil, nil, tools.Fail("invalid_arguments", "The query is empty.")
	}
	s, err = b.current(ctx)
	if err != nil {
		return nil, nil, err
	}
	path := folder.Clean(args.path)
	within = func(f *file) bool {
		rest, below := strings.CutPrefix(f.name, path)
		return path == "" || below && (rest == "" || rest[0] == '/')
	}
	if path != "" && !s.reading && !slices.ContainsFunc(s.files, within) {
		return nil, nil, b.notFound(path)
	}
	return s, within, nil
}

func (b *Base) notFound(path string) error {
	return tools.Fail("not_found", fmt.Sprintf("There is no document at %.200q. %sfind_file lists them.", path, b.entry.Knowledge.Prefix))
}

// searchText ranks the passages that have any of the query's words, also within
// longer ones: that stands in for stemming, and serves scripts without spaces.
func (b *Base) searchText(ctx context.Context, args arguments) (string, error) {
	s, within, err := b.scope(ctx, args)
	if err != nil {
		return "", err
	}
	q := newQuery(args.query)
	var matches []match
	for _, f := range s.files {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		for i := 0; i < len(f.passages) && within(f); i++ {
			if m, ok := q.match(f, &f.passages[i]); ok {
				matches = append(matches, m)
			}
		}
	}
	best := ranking{limit: maxMatches}
	for _, m := range matches {
		best.offer(q.score(m))
	}
	notes := s.notes(within)
	for i, word := range q.words {
		if q.passagesWith[i] == 0 && len(matches) > 0 {
			notes = append(notes, fmt.Sprintf("Nothing has the word %q.", word))
		}
	}
	if len(matches) > maxMatches {
		notes = append(notes, fmt.Sprintf("These are the best %d of %d passages with any of the words.", maxMatches, len(matches)))
	}
	return best.render(notes), nil
}

func fold(text string) string { return strings.ReplaceAll(strings.ToLower(text), "’", "'") }

// query is a search for words, and what it has learned of how rare each is.
type query struct {
	words  []string
	phrase string

	passages     int
	passagesWith [maxWords]int
}

func newQuery(text string) *query {
	text = fold(norm.NFC.String(text))
	q := &query{phrase: strings.Trim(strings.Join(strings.Fields(text), " "), `"“”?`)}
	// Marks within a word, as in ERR_42 or v1.2, belong to it.
	for _, word := range strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune("|、，。", c) }) {
		word = strings.Trim(word, `"'“”‘«»()[]*,.:;!?¿¡`)
		if word != "" && !slices.Contains(q.words, word) && len(q.words) < maxWords {
			q.words = append(q.words, word)
		}
	}
	if q.words == nil {
		q.words = []string{strings.TrimSpace(text)}
	}
	return q
}

type match struct {
	hit
	// weights say how strongly each word occurs: 0 for not at all, and less than 2.
	weights [maxWords]float32
}

func (q *query) match(f *file, p *passage) (m match, ok bool) {
	q.passages++
	text, headings, found := fold(p.text), fold(p.headings), 0
	for i, word := range q.words {
		if n := float32(strings.Count(text, word) + strings.Count(headings, word)); n > 0 {
			m.weights[i] = n / (n + 1)
			if hasWord(text, word) {
				m.weights[i]++
			}
			q.passagesWith[i]++
			found++
		}
	}
	m.file, m.passage = f, p
	if found == len(q.words) && found > 1 && strings.Contains(strings.Join(strings.Fields(text), " "), q.phrase) {
		m.score = phraseBonus
	}
	return m, found > 0
}

// hasWord reports whether word starts one of the text's, as "tax" does "taxes" but not "syntax".
func hasWord(text, word string) bool {
	for {
		before, after, found := strings.Cut(text, word)
		if !found || strings.TrimRightFunc(before, unicode.IsLetter) == before {
			return found
		}
		text = strings.TrimLeftFunc(after, unicode.IsLetter)
	}
}

// score weighs each word by its rarity. It needs all passages to have been matched.
func (q *query) score(m match) hit {
	for i := range q.words {
		m.score += float64(m.weights[i]) * math.Log(1+float64(q.passages)/float64(1+q.passagesWith[i]))
	}
	return m.hit
}
