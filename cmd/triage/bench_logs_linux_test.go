package main

import "testing"

// BenchmarkLogs reads logs that are full of traces, with the bundled rules and the text report.
func BenchmarkLogs(b *testing.B) {
	s := newBench(b)
	s.needs("python3", "md5sum", "taskset")
	s.shell(`cd $SCRATCH; $SHARED/logs .; head -n 6 regexp-500.yaml > regexp-1.yaml
		echo 'version: 1
rules:' > log-500.yaml
		for i in $(seq 500); do echo "  - {id: line-$i, severity: error, log: 'disk $i is \\w+ full'}"; done >> log-500.yaml`)
	const oneCore = "taskset -c 0 "
	for _, name := range []string{"dense.log", "messages.log", "same.log"} {
		s.race(name, []string{oneCore + "triage run " + name, oneCore + "md5sum " + name}, against)
	}
	s.race("one-core-against-two", []string{oneCore + "triage run dense.log", "triage run dense.log"}, against)
	s.race("500-regexps-against-1", []string{"triage run -r regexp-500.yaml dense.log", "triage run -r regexp-1.yaml dense.log"}, against)
	s.race("500-log-rules-against-none", []string{oneCore + "triage run -r log-500.yaml dense.log", oneCore + "triage run dense.log"}, against)
	for _, name := range []string{"dense.log", "messages.log", "same.log", "snapshots"} {
		s.race("memory/"+name, []string{"triage run " + name}, against)
	}
}

// BenchmarkTenTimesTheTraces shows that memory does not follow the number of sightings. It needs 3 GB of disk.
func BenchmarkTenTimesTheTraces(b *testing.B) {
	s := newBench(b)
	s.needs("python3")
	s.shell(`cd $SCRATCH; $SHARED/logs .; for i in $(seq 10); do cat same.log; done > ten.log`)
	for _, format := range []string{"text", "json", "jsonl", "sarif", "junit", "html"} {
		run := "triage run -f " + format
		s.race(format, []string{run + " ten.log", run + " same.log"}, func(b *testing.B, laps []lap) {
			against(b, laps)
			b.ReportMetric(laps[1].mebibytes, "yardstick-MiB")
		})
	}
}
