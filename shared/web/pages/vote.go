package pages

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"headcount/shared/web"
)

const (
	forGood = "public, max-age=31536000, immutable"
	// previewRunes is about as much of a description as any chat program shows.
	previewRunes = 300
)

// plainAssets are served under their own names, and so are checked on each load.
var plainAssets = []string{"console.js", "console.css", "icon.svg"}

// Preview is what a chat or a social network shows for a poll's link.
type Preview struct{ Title, Description string }

// PreviewFunc describes a poll. Anyone can read a preview, so it must return the zero one unless the poll is public.
type PreviewFunc func(ctx context.Context, id string) Preview

// AddVotingPage serves /p/{id}, and the assets of both pages.
func AddVotingPage(s *web.Server, now func() time.Time, previewOf PreviewFunc) {
	// The page names its files relative to its own address, so that it works behind any path prefix.
	for _, route := range []struct{ pattern, assets string }{
		{"GET /p/{id}", "../assets/"},
		{"GET /p/{id}/{$}", "../../assets/"},
	} {
		s.HandleFile(route.pattern, func(w http.ResponseWriter, r *http.Request) bool {
			preview := previewOf(r.Context(), r.PathValue("id"))
			// With only the whole seconds of Date to go by, one voter's countdown could end a second after another's.
			w.Header().Set("Server-Timing", fmt.Sprintf("now;desc=%d", now().UnixMilli()))
			votingPage().render(route.assets, preview).write(w, r)
			return true
		})
	}
	s.HandleFile("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) bool {
		name := r.PathValue("name")
		if file, ok := votingPage().hashed[name]; ok {
			return serve(w, r, file, forGood)
		}
		return slices.Contains(plainAssets, name) && serve(w, r, name, "no-cache")
	})
}

// page is the part of the voting page that is the same for every poll.
type page struct {
	template, inlineScript, policy string
	// hashed maps the name under which each of the page's files is served to its name in dist.
	hashed map[string]string
}

var votingPage = sync.OnceValue(func() page {
	p := page{template: string(mustRead("vote.html")), hashed: map[string]string{}}
	for _, file := range []string{"vote.js", "vote.css", "icon.svg"} {
		stem, extension, _ := strings.Cut(file, ".")
		p.hashed[stem+"-"+fingerprint(mustRead(file))+"."+extension] = file
	}
	// The script that notices a failed load cannot be one more file that may fail. The policy allows it by its hash.
	script := mustRead("reload.js")
	hash := sha256.Sum256(script)
	allowed := "script-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	p.inlineScript, p.policy = string(script), strings.Replace(policy, "script-src 'self'", allowed, 1)
	return p
})

// render does without html/template, whose reflection keeps the linker from dropping the function's unused methods.
func (p page) render(assets string, preview Preview) reply {
	description := strings.Join(strings.Fields(preview.Description), " ")
	if short := fmt.Sprintf("%.*s", previewRunes, description); short != description {
		description = short + "…"
	}
	blanks := []string{
		"{{title}}", html.EscapeString(cmp.Or(preview.Title, "Headcount")),
		"{{description}}", html.EscapeString(description),
		"{{reload.js}}", p.inlineScript,
	}
	for name, file := range p.hashed {
		blanks = append(blanks, "{{"+file+"}}", assets+name)
	}
	content := strings.NewReplacer(blanks...).Replace(p.template)
	return reply{name: "vote.html", content: []byte(content), cacheControl: "no-cache", policy: p.policy}
}

func mustRead(name string) []byte {
	content, err := files.ReadFile("dist/" + name)
	if err != nil {
		panic(err) // The names are constants, and the files are in the binary.
	}
	return content
}
