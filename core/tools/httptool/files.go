package httptool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path"
	"slices"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/files"
)

// Files is the thread's files, as one call may use them. A tools.Call is one.
type Files interface {
	ReadFile(ctx context.Context, key string) (chat.File, []byte, error)
	KeepFile(ctx context.Context, name string, data []byte) (chat.File, error)
	SendFile(f chat.File) string
}

// With returns the tool for one call that can use files, of at most limit bytes.
func (t *Tool) With(files Files, limit int64) *Tool {
	with := *t
	with.files, with.maxFile = files, limit
	return &with
}

// open returns the file whose key a template gives. An optional argument that was left out gives none.
func (t *Tool) open(ctx context.Context, key *config.Template, vars config.Vars) (chat.File, []byte, error) {
	pieces, err := key.Pieces(vars)
	switch {
	case err != nil:
		return chat.File{}, nil, &failure{code: "bad_argument", text: err.Error()}
	case isAbsent(pieces):
		return chat.File{}, nil, nil
	case t.files == nil:
		return chat.File{}, nil, &failure{code: "bad_argument", text: "there are no files here"}
	}
	return t.files.ReadFile(ctx, join(pieces, verbatim))
}

// attach makes a file the request's body, or makes that a form of the body's fields and the files.
func (t *Tool) attach(ctx context.Context, req *request, vars config.Vars) error {
	cfg := t.cfg.HTTP
	if cfg.BodyFile != nil {
		f, data, err := t.open(ctx, cfg.BodyFile, vars)
		req.body = data
		if data != nil {
			req.header.Set("Content-Type", cmp.Or(req.header.Get("Content-Type"), f.Type))
		}
		return err
	} else if len(cfg.Files) == 0 {
		return nil
	}
	var out bytes.Buffer // It takes every write.
	parts := multipart.NewWriter(&out)
	if err := writeFields(parts, cfg.Body, vars); err != nil {
		return &failure{code: "bad_argument", text: "body: " + err.Error()}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Files)) {
		f, data, err := t.open(ctx, cfg.Files[name], vars)
		if err != nil {
			return err
		} else if data != nil {
			part, _ := parts.CreatePart(textproto.MIMEHeader{"Content-Disposition": {multipart.FileContentDisposition(name, f.Name)}, "Content-Type": {f.Type}})
			_, _ = part.Write(data)
		}
	}
	_ = parts.Close()
	req.body = out.Bytes()
	req.header.Set("Content-Type", parts.FormDataContentType())
	return nil
}

func writeFields(parts *multipart.Writer, body *config.Data, vars config.Vars) error {
	if body == nil {
		return nil
	}
	value, _, err := body.Value(vars)
	fields, ok := value.(map[string]any)
	if err == nil && !ok {
		err = errNoForm
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		err = cmp.Or(err, eachField(name, fields[name], func(name, text string) { _ = parts.WriteField(name, text) }))
	}
	return err
}

// keep stores a response as a file, and returns what the model is told of it.
func (t *Tool) keep(ctx context.Context, resp *http.Response, data []byte) (string, error) {
	_, disposition, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition")) // Mostly there is none.
	name := disposition["filename"]
	if last := path.Base(resp.Request.URL.Path); name == "" && path.Ext(last) != "" {
		name = last
	}
	f, err := t.files.KeepFile(ctx, name, data)
	switch {
	case err != nil:
		return "", err
	case t.cfg.HTTP.SendFile:
		return t.files.SendFile(f), nil
	}
	return fmt.Sprintf("[The response is kept as the file %s. The user has not been sent it.]", files.Label(f)), nil
}
