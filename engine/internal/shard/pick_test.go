package shard

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

const shards = 5

func deal(t *testing.T, all []string) map[string]int {
	t.Helper()
	shardOf := map[string]int{}
	for shard := range shards {
		files, positions := Pick(all, shard, shards)
		for i, file := range files {
			if _, twice := shardOf[file]; twice || all[positions[i]] != file {
				t.Fatalf("%s is dealt twice, or is not at position %d", file, positions[i])
			}
			shardOf[file] = shard
		}
	}
	if len(shardOf) != len(all) {
		t.Fatalf("%d of %d files were dealt", len(shardOf), len(all))
	}
	return shardOf
}

func TestAnIncidentStaysTogether(t *testing.T) {
	flat := t.TempDir()
	var all []string
	var incidents [][]string
	for i := range 30 {
		core := fmt.Sprintf("core.20260301.120000.%d.0001.dmp", 100+i)
		log := filepath.Join(flat, fmt.Sprintf("job-%d.log", i))
		if err := os.WriteFile(log, []byte("JVMDUMP010I System dump written to /run/"+core+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		incidents = append(incidents,
			[]string{log, filepath.Join(flat, core+".zst"), filepath.Join(flat, fmt.Sprintf("javacore.20260301.120001.%d.0002.txt", 100+i))},
			[]string{fmt.Sprintf("job%d/console.txt", i), fmt.Sprintf("job%d/javacore.txt", i)},
			[]string{fmt.Sprintf("net/case%d.crashreport.json", i), fmt.Sprintf("net/case%d.stderr.txt", i)})
	}
	for _, files := range incidents {
		all = append(all, files...)
	}
	shardOf, used := deal(t, all), map[int]bool{}
	for _, files := range incidents {
		used[shardOf[files[0]]] = true
		for _, file := range files {
			if shardOf[file] != shardOf[files[0]] {
				t.Errorf("%s is apart from %s", file, files[0])
			}
		}
	}
	if len(used) != shards {
		t.Errorf("only %d shards got work", len(used))
	}
}

func TestNewFilesMoveNoOthers(t *testing.T) {
	var all []string
	for i := range 200 {
		all = append(all, fmt.Sprintf("logs/%d.log", i))
	}
	after := deal(t, all)
	for file, shard := range deal(t, all[:10]) {
		if after[file] != shard {
			t.Errorf("%s moved from shard %d to %d", file, shard, after[file])
		}
	}
}

func TestAFewLargeFilesAreSpread(t *testing.T) {
	for _, pattern := range []string{"core-service-%d.log", "scores%d.txt", "javacores-%d.jsonl.gz"} {
		var all []string
		for i := range 12 {
			all = append(all, "in/"+fmt.Sprintf(pattern, i))
		}
		used := map[int]bool{}
		for _, shard := range deal(t, all) {
			used[shard] = true
		}
		if len(used) < 3 {
			t.Errorf("%s: only %d shards got work", pattern, len(used))
		}
	}
}
