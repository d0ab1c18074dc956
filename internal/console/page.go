package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed page
var pageFiles embed.FS

// redirectToSlash is relative, like every link of the page, so that a proxy may add a prefix.
func redirectToSlash(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "./console/")
	w.WriteHeader(http.StatusTemporaryRedirect)
}

// servePage answers for every view with the one page, which holds no data. Its base leads back to /console/.
func servePage(w http.ResponseWriter, r *http.Request) {
	page, _ := pageFiles.ReadFile("page/index.html")
	if r.PathValue("id") != "" {
		page = bytes.Replace(page, []byte(`<base href="./">`), []byte(`<base href="../">`), 1)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(page)
}

// serveAsset serves the console's files and the chat page's as one folder.
// It names the type itself, since a browser refuses a script under the type that some systems give it.
func (c *console) serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	kind := map[string]string{".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}[path.Ext(name)]
	data, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		data, err = fs.ReadFile(c.ChatFiles, "page/"+name)
	}
	if err != nil || kind == "" || strings.Contains(name, "/") {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", kind+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.16x"`, sha256.Sum256(data)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
}
