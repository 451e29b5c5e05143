//go:build !race && !msan && !asan

package headroom

import (
	"os"
	"regexp"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
)

func TestAdviceCoversTheBudgetAndTakesNoMemory(t *testing.T) {
	Prepare()
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	var advised, resident int
	for _, mapping := range regexp.MustCompile(`(?ms)^Size: +(\d+).*?^Rss: +(\d+).*?^VmFlags:([^\n]*)`).FindAllStringSubmatch(string(maps), -1) {
		size, _ := strconv.Atoi(mapping[1])
		rss, _ := strconv.Atoi(mapping[2])
		if resident += rss << 10; strings.Contains(mapping[3], " hg") {
			advised += size << 10
		}
	}
	_, noHugePages := os.Stat("/sys/kernel/mm/transparent_hugepage")
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); advised < budget && noHugePages == nil || resident > budget/10 || live[0].Value.Uint64() > budget/10 {
		t.Errorf("%d MiB are advised, %d resident and %d live", advised>>20, resident>>20, live[0].Value.Uint64()>>20)
	}
}
