//go:build browser

package browser

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"headcount/infra/test/testbed"
)

// installPackages installs the pinned npm packages, if they are not there yet.
var installPackages = sync.OnceValue(func() error {
	install := exec.Command(filepath.Join(testbed.Root(), "infra/check-js.sh"), "install")
	install.Stderr = os.Stderr
	return install.Run()
})

// packageScript is a file of an npm package, such as "vue/dist/vue.global.prod.js".
func packageScript(t testing.TB, name string) string {
	t.Helper()
	testbed.Must(t, installPackages())
	script, err := os.ReadFile(filepath.Join(testbed.Root(), "shared/web/pages/node_modules", name))
	testbed.Must(t, err)
	return string(script)
}
