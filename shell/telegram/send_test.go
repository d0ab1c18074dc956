package telegram

import (
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/shell"
)

func TestRenderedAnswersArriveWhole(t *testing.T) {
	for _, source := range []string{"set retry_count to 3", "if 1 < 2 & use Vec<T>", strings.Repeat("🚀", 4500)} {
		w := newWorld(t)
		var shown, plain string
		for _, part := range w.shell.Render(source) {
			_, post := w.send(fake.DM(1), part)
			shown += post.Text
			_, post = w.send(fake.DM(1), shell.Part{Plain: part.Plain})
			plain += post.Text
		}
		if shown != source || plain != source {
			t.Errorf("%.40q shows as %.40q, and without markup as %.40q", source, shown, plain)
		}
	}
}

func TestMarkupIsSentAsHTML(t *testing.T) {
	w := newWorld(t)
	_, post := w.send(fake.DM(1), w.shell.Render("**bold** [link](https://example.com/?a=1&b=2)")[0])
	if post.Plain || post.Text != "bold link" {
		t.Errorf("got %+v", post)
	}
	if got := w.Requests("sendMessage")[0].Params.Get("link_preview_options"); got != `{"is_disabled":true}` {
		t.Errorf("link previews: %q", got)
	}
}

func TestPlainTextIsNoMarkupAndNoMention(t *testing.T) {
	w := newWorld(t)
	const text = "🚀 <b>@ann</b> bob@example.com @cy"
	if _, post := w.send(fake.Thread(0), shell.Part{Plain: text}); !post.Plain || post.Text != text {
		t.Errorf("got %+v", post)
	}
	const want = `[{"type":"code","offset":6,"length":4},{"type":"code","offset":31,"length":3}]`
	if got := w.Requests("sendMessage")[0].Params.Get("entities"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	many := defuse(strings.Repeat("@a ", 150))
	if last := many[len(many)-1]; len(many) != maxEntities || last.Offset+last.Length != 449 {
		t.Errorf("150 names gave %d entities, ending with %+v", len(many), last)
	}
}

func TestAnAnswerRepliesInAGroupEvenIfTheQuestionIsGone(t *testing.T) {
	w := newWorld(t).listen(nil)
	for i, at := range []fake.Place{fake.DM(1), fake.Thread(0), fake.Thread(2)} {
		w.Amend(w.Say(fake.Message{Place: at, User: 1, Text: "hi", Mention: true}), "never mind")
		to := w.one().Address
		if err := w.shell.ShowLoading(t.Context(), to, "search"); err != nil || !w.Room().Loaded(at) {
			t.Errorf("%v shows no typing: %v", at, err)
		}
		if _, err := w.shell.Send(t.Context(), to, "key", shell.Part{Plain: "hello"}); err != nil || w.Room().Text(at) != "hello" {
			t.Fatalf("%v shows %q: %v", at, w.Room().Text(at), err)
		}
		if reply := w.Requests("sendMessage")[i].Params.Has("reply_parameters"); reply != at.Shared {
			t.Errorf("%v: is a reply: %v", at, reply)
		}
	}
}

func TestEditingACardRemovesItsButtons(t *testing.T) {
	w := newWorld(t)
	to, post := w.send(fake.Thread(1), card())
	if len(post.Buttons) != 2 || post.Buttons[0].Label != `"Yes"` {
		t.Fatalf("got %+v", post)
	}
	if err := w.shell.Edit(t.Context(), to, post.ID, shell.Part{Plain: "Approved."}); err != nil {
		t.Fatal(err)
	}
	post, _ = w.Room().Post(post.ID)
	if post.Text != "Approved." || post.Buttons != nil {
		t.Errorf("got %+v", post)
	}
}

func TestAFileIsUploaded(t *testing.T) {
	w := newWorld(t)
	if _, post := w.send(fake.Thread(1), shell.Part{File: &shell.File{Name: "answer.md", Data: []byte("long")}}); post.File != "long" {
		t.Errorf("got %+v", post)
	}
	if got := w.Requests("sendDocument")[0].Params.Get("document"); got != "answer.md" {
		t.Errorf("the file is named %q", got)
	}
}
