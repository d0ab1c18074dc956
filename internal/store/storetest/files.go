package storetest

import (
	"bytes"
	"strings"

	"github.com/spool-bot/spool/core/chat"
)

// awkward is text that a database may take for something else.
const awkward = "nul \x00 invalid \xff\xfe \\x41 '\"%_"

func fileTests() []test {
	return []test{
		{"a file comes back whole, only for its thread, across a crash", func(r *fixture) {
			data := bytes.Repeat([]byte(awkward), 1<<16)
			want := r.putFile("a", "k\x00", "", data)
			r.putFile("a", "empty", "", nil)
			r.crash()
			f, got := r.file("a", "k\x00")
			r.equal("the file", []any{f, bytes.Equal(got, data)}, []any{want, true})
			f, got = r.file("a", "empty")
			r.equal("an empty one", []any{f != nil, len(got)}, []any{true, 0})
			f, _ = r.file("b", "empty")
			r.equal("for another thread", f, nil)
		}},
		{"the newest are listed, and a reset hides the older from the list alone", func(r *fixture) {
			r.equal("of an unknown thread", r.fileKeys("a", 9), nil)
			for _, key := range []string{"z", "y", "x", "z"} {
				r.putFile("a", key, "", []byte(key+r.unique()))
			}
			r.putFile("b", "apart", "", nil)
			r.equal("of another thread", r.fileKeys("b", 9), []string{"apart"})
			r.equal("all", r.fileKeys("a", 9), []string{"y", "x", "z"})
			r.equal("the newest", r.fileKeys("a", 2), []string{"x", "z"})
			r.reset()
			r.putFile("a", "new", "", nil)
			r.equal("after a reset", r.fileKeys("a", 9), []string{"new"})
			kept, err := r.KeptFiles(r.ctx, threadOf("a"))
			r.ok(err)
			r.equal("all that are kept", each(kept, func(f chat.File) string { return f.Key }), []string{"y", "x", "z", "new"})
			_, data := r.file("a", "z")
			r.equal("a hidden one, as it was replaced", string(data), "z4")
		}},
		{"files go with their turn", func(r *fixture) {
			for _, who := range []string{"ann", "bob"} {
				r.accept(r.question("a", who, who))
				h := r.claim(who)
				r.putFile("a", who+"'s", h.ID, nil)
				r.finish(h)
			}
			r.erase("a", "work:bob")
			r.equal("without bob", r.fileKeys("a", 9), []string{"ann's"})
			r.erase("a", "")
			f, _ := r.file("a", "ann's")
			r.equal("without the thread", f, nil)
		}},
		{"keys and notes may hold any bytes", func(r *fixture) {
			long := strings.Repeat(awkward, 200)
			r.accept(chat.Arrival{Key: long})
			r.equal("seen", []bool{r.seen(long), r.seen(long[1:])}, []bool{true, false})
			r.ok(r.State().Put(r.ctx, "n:"+awkward, awkward, 0))
			r.equal("the note", []bool{r.note("n:"+awkward) == awkward, r.notes("n:")[awkward] == awkward}, []bool{true, true})
			r.ok(r.State().Put(r.ctx, "n:"+awkward, "", -1))
			r.equal("notes after a removal", r.notes("n:"), nil)
			r.ask("a", awkward)
			r.claim(string([]rune(awkward))) // As in all JSON, each invalid byte has become U+FFFD.
		}},
	}
}

func busTests() []test {
	return []test{
		{"a payload reaches its topic's subscribers, until they cancel", func(r *fixture) {
			first, second := make(chan string, 9), make(chan string, 9)
			cancel := r.Subscribe("t", func(p string) { first <- p })
			defer r.Subscribe("t", func(p string) { second <- p })()
			large := strings.Repeat(awkward, 64<<10/len(awkward))
			r.ok(r.Publish(r.ctx, "other", "apart"))
			r.ok(r.Publish(r.ctx, "t", large))
			r.equal("received", []bool{<-first == large, <-second == large}, []bool{true, true})
			cancel()
			r.ok(r.Publish(r.ctx, "t", "later"))
			r.equal("after one has cancelled", []any{<-second, len(first)}, []any{"later", 0})
		}},
	}
}

func (r *fixture) putFile(room, key string, turn chat.TurnID, data []byte) chat.File {
	r.t.Helper()
	f := chat.File{Key: key, Name: "notes.txt", Type: "text/plain", Size: int64(len(data)), Turn: turn, Needs: [][]string{{"staff"}}}
	r.ok(r.PutFile(r.ctx, threadOf(room), f, data))
	return f
}

func (r *fixture) file(room, key string) (*chat.File, []byte) {
	r.t.Helper()
	f, data, err := r.File(r.ctx, threadOf(room), key)
	r.ok(err)
	return f, data
}

func (r *fixture) fileKeys(room string, limit int) []string {
	r.t.Helper()
	files, err := r.ListFiles(r.ctx, threadOf(room), limit)
	r.ok(err)
	return each(files, func(f chat.File) string { return f.Key })
}
