package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/files"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
)

// maxListed is how many of a thread's files a model is told of. Older keys still work.
const maxListed = 20

// FileStore keeps the files of all threads.
type FileStore interface {
	// PutFile stores a file of a thread, in place of any with its key.
	PutFile(ctx context.Context, thread chat.ThreadID, f chat.File, data []byte) error
	// File returns a file and its bytes, or nil unless the thread has it.
	File(ctx context.Context, thread chat.ThreadID, key string) (*chat.File, []byte, error)
	// ListFiles returns the newest files of a thread, at most limit, oldest first.
	ListFiles(ctx context.Context, thread chat.ThreadID, limit int) ([]chat.File, error)
}

// Shelf is one thread's files, as one turn sees them: only those that its asker's
// roles allow. It is safe for concurrent use. A nil one is empty, and takes nothing.
type Shelf struct {
	store   FileStore
	decoder *files.Decoder
	scope   *Scope

	mu     sync.Mutex
	listed []chat.File
	fresh  bool // listed holds all that this turn has put
}

var _ model.Images = (*Shelf)(nil)

// NewShelf returns the files of a scope's thread.
func NewShelf(store FileStore, decoder *files.Decoder, scope *Scope) *Shelf {
	return &Shelf{store: store, decoder: decoder, scope: scope}
}

// Put stores a file as this turn's.
func (s *Shelf) Put(ctx context.Context, f chat.File, data []byte) (chat.File, error) {
	f.Turn = s.scope.Turn
	err := s.store.PutFile(ctx, s.scope.Address.ThreadID(), f, data)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fresh = false
	return f, err
}

// Get returns a file and its bytes, or nil. An error is marked by [memory.ErrStore].
func (s *Shelf) Get(ctx context.Context, key string) (*chat.File, []byte, error) {
	if s == nil || strings.ContainsRune(key, 0) {
		return nil, nil, nil
	}
	f, data, err := s.store.File(ctx, s.scope.Address.ThreadID(), key)
	if err != nil {
		return nil, nil, Halt(fmt.Errorf("%w: %w", memory.ErrStore, err))
	} else if f == nil || !memory.Cleared(s.scope.Asker, f.Needs) {
		return nil, nil, nil
	}
	return f, data, nil
}

// List returns the newest files, oldest first. An error is as for Get.
func (s *Shelf) List(ctx context.Context) ([]chat.File, error) {
	if s == nil {
		return nil, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.fresh {
		all, err := s.store.ListFiles(ctx, s.scope.Address.ThreadID(), 2*maxListed) // Each may have a smaller copy.
		if err != nil {
			return nil, Halt(fmt.Errorf("%w: %w", memory.ErrStore, err))
		}
		all = slices.DeleteFunc(all, func(f chat.File) bool {
			return strings.HasSuffix(f.Key, files.ViewKey("")) || !memory.Cleared(s.scope.Asker, f.Needs)
		})
		s.listed, s.fresh = all[max(0, len(all)-maxListed):], true
	}
	return s.listed, nil
}

// Image implements [model.Images].
func (s *Shelf) Image(ctx context.Context, key string) (string, []byte, error) {
	f, data, err := s.Get(ctx, files.ViewKey(key))
	if f != nil {
		return f.Type, data, nil
	} else if err == nil {
		f, data, err = s.Get(ctx, key)
	}
	if f == nil {
		return "", nil, err
	}
	switch small, unusable := s.decoder.Shrink(ctx, *f, data); {
	case small != nil:
		return "image/jpeg", small, nil
	case unusable == nil:
		return f.Type, data, nil
	}
	return "", nil, ctx.Err()
}

// fileUse is what one attempt at a call has done with files.
type fileUse struct {
	// needs are those of the files that it has read.
	needs [][]string
	kept  int
	sent  []chat.File
}

// rolesKey is the key of a context's value: the roles of the running tool, and of those that called it.
type rolesKey struct{}

func withRoles(ctx context.Context, roles []string) context.Context {
	if len(roles) == 0 {
		return ctx
	}
	outer, _ := ctx.Value(rolesKey{}).([][]string)
	return context.WithValue(ctx, rolesKey{}, append(slices.Clip(outer), roles))
}

var noFile = Fail("not_found", "No file in this conversation has that key.")

// ReadFile returns a file of the thread by its key, or a [Failure]. The call's result is then as
// restricted as the file. Like KeepFile and SendFile, it is for one goroutine of a call at a time.
func (c Call) ReadFile(ctx context.Context, key string) (chat.File, []byte, error) {
	f, data, err := c.Files.Get(ctx, strings.TrimSpace(key))
	if err != nil {
		return chat.File{}, nil, Fail("store_unavailable", "The file cannot be read just now.")
	} else if f == nil {
		return chat.File{}, nil, noFile
	}
	c.use.needs = append(c.use.needs, f.Needs...)
	return *f, data, nil
}

// KeepFile stores bytes as a file of the thread, which is as restricted as the call's
// result. A call that is run again replaces its files. An error is a [Failure].
func (c Call) KeepFile(ctx context.Context, name string, data []byte) (chat.File, error) {
	switch {
	case c.Files == nil:
		return chat.File{}, Fail("not_stored", "Files cannot be kept here.")
	case len(data) == 0:
		return chat.File{}, Fail("empty_file", "The file is empty.")
	case int64(len(data)) > c.Config.Limits.FileBytes():
		return chat.File{}, Fail("too_large", fmt.Sprintf("The file is larger than %d MiB.", c.Config.Limits.FileMB))
	}
	f := files.Describe(c.Config.Scrub(name), data)
	if files.IsText(f) {
		data = []byte(c.Config.Scrub(string(data)))
	}
	c.use.kept++
	roles, _ := ctx.Value(rolesKey{}).([][]string)
	f.Key, f.Size, f.Needs = files.Key(c.Key(), c.use.kept), int64(len(data)), slices.Concat(roles, c.use.needs)
	if agent := c.Config.Agents[c.Agent]; agent != nil && len(agent.Roles) > 0 {
		f.Needs = append(f.Needs, agent.Roles)
	}
	f, err := c.Files.Put(context.WithoutCancel(ctx), f, data) // It may have been paid for.
	if err != nil {
		return f, Fail("not_stored", "The file could not be stored.")
	}
	return f, nil
}

// SendFile adds a file of the thread to the turn's answer, provided that the
// call succeeds. It returns the words in which to tell the model so.
func (c Call) SendFile(f chat.File) string {
	c.use.sent = append(c.use.sent, f)
	return "The file " + files.Label(f) + " will be attached to the answer. Do not link to it."
}

// FileTools returns the tools that an agent has once its thread has a file.
func FileTools() Set {
	const key = `{"type":"object","required":["key"],"properties":{"key":{"type":"string","maxLength":100}`
	return Set{
		Builtin("read_chat_file", "Read the text of a text file or PDF in this conversation, from a byte offset.",
			key+`,"offset":{"type":"integer","minimum":0,"maximum":1000000000}}}`, readChatFile),
		Builtin("send_chat_file", "Attach a file of this conversation to your answer.", key+"}}", func(ctx context.Context, c Call) (Result, error) {
			key, _ := c.Args["key"].(string)
			f, _, err := c.ReadFile(ctx, key)
			if err != nil {
				return Result{}, err
			}
			return Result{Text: c.SendFile(f)}, nil
		}),
	}
}

func readChatFile(ctx context.Context, c Call) (Result, error) {
	key, _ := c.Args["key"].(string)
	offset, _ := c.Args["offset"].(int)
	f, data, err := c.ReadFile(ctx, key)
	if err != nil {
		return Result{}, err
	}
	text, err := c.Files.decoder.Text(ctx, f, data)
	if err != nil {
		return Result{}, Fail("unreadable", "The file cannot be read: "+err.Error()+".")
	}
	text = c.Config.Scrub(text)
	return Result{Text: cmp.Or(Excerpt(f.Key, text, offset, pageSize), fmt.Sprintf("[Nothing to read: the text has %d bytes.]", len(text)))}, nil
}

// Excerpt returns at most size bytes of a file's text from an offset and, if there is more, how to read on.
func Excerpt(key, text string, offset, size int) string {
	from := len(chat.Prefix(text, offset))
	part := chat.Prefix(text[from:], size)
	if end := from + len(part); end < len(text) {
		part += fmt.Sprintf("\n[Cut at byte %d of %d. For more, call read_chat_file with {\"key\":%q,\"offset\":%d}.]", end, len(text), key, end)
	}
	return part
}
