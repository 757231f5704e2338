package web_test

import (
	"errors"
	"testing"
	"unicode/utf8"

	"headcount/shared/platform/fault"
	"headcount/shared/web"
)

// Any text is tried as a cursor, and as a position to make one from.
func FuzzCursor(f *testing.F) {
	const top, all = web.List("top"), web.List("all")
	for _, seed := range []string{"", "/글", "top:", "\xff", "dG9wOv8", top.After("a").Next, all.After("a").Next} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		after, _, err := top.Page(web.Paging{Cursor: text}, 10)
		if refusal, refused := errors.AsType[*fault.Refusal](err); err != nil && (!refused || refusal.Kind != fault.Invalid) {
			t.Errorf("a bad cursor gets %v", err)
		}
		if !utf8.ValidString(after) || len(after) > 1024 {
			t.Errorf("the table would refuse the position %q", after)
		}
		if text == "" || !utf8.ValidString(text) || len(text) > 1024 {
			return
		}
		cursor := web.Paging{Cursor: top.After(text).Next}
		if after, _, err := top.Page(cursor, 10); after != text || err != nil {
			t.Errorf("the cursor of %q leads to %q (%v)", text, after, err)
		}
		if _, _, err := all.Page(cursor, 10); err == nil {
			t.Errorf("another list takes the cursor of %q", text)
		}
	})
}
