package logrecord

import (
	"slices"
	"strings"
)

// The keys that loggers use, best first, in lower case and with no underscores.
var (
	levelKeys  = []string{"level", "log.level", "@l", "loglevel", "levelname", "severitytext", "severity", "@level", "lvl", "priority"}
	loggerKeys = []string{"loggername", "log.logger", "logger", "sourcecontext", "category", "categoryname", "logger.name"}
	threadKeys = []string{"threadname", "process.thread.name", "thread", "thread.name", "threadid"}
	timeKeys   = []string{
		"@timestamp", "timestamp", "@t", "time", "ts", "timemillis", "instant.epochsecond", "realtimetimestamp",
		"timeunixnano", "date", "datetime", "timestamputc",
	}
)

// A field is a value of a record, under the keys that lead to it.
type field struct {
	path, text string
	// name is the path without the objects that only wrap the record.
	name string
}

// FromJSON reads the record of an [Entry]. It keeps no part of the text.
func (s *Splitter) FromJSON(text string) (r Record) {
	v, _, err := s.parse(strings.Clone(text))
	if err != nil {
		return r
	}
	message := messageOf(v)
	r.Message = strings.TrimSpace(messageText(message))
	if lokiLine(v) != nil {
		r.Time = fromEpoch(v.first().text())
		return r
	}
	fields := flatten(nil, v, "", "", message)
	take := func(keys []string, convert func(string) string) string {
		for _, key := range keys {
			i := slices.IndexFunc(fields, func(f field) bool { return isNamed(f.name, key) })
			if i < 0 {
				continue
			}
			if text := convert(fields[i].text); text != "" {
				fields = slices.Delete(fields, i, i+1)
				return text
			}
		}
		return ""
	}
	r.Level, r.Time = take(levelKeys, jsonLevel), take(timeKeys, jsonTime)
	r.Logger, r.Thread = take(loggerKeys, strings.TrimSpace), take(threadKeys, strings.TrimSpace)
	if r.Level == "" && v.member("@t") != nil {
		r.Level = "INFO" // Serilog's compact form leaves out the usual level.
	}
	for _, f := range fields[:min(len(fields), maxFields)] {
		r.setField(f.path, Shorten(f.text, maxFieldBytes))
	}
	return r
}

// flatten appends the values of an object, less the message and the traces.
func flatten(fields []field, object value, path, name string, message value) []field {
	if slices.ContainsFunc(slices.Collect(object.children()), message.same) {
		name = ""
	}
	stack := stackOf(object)
	for v := range object.children() {
		switch key := v.key(); {
		case v.same(message), v.same(stack), v.is('n'), len(fields) > 2*maxFields:
		case v.isObject() && key == "Properties":
			fields = flatten(fields, v, path+key+".", "", message)
		case v.isObject():
			fields = flatten(fields, v, path+key+".", name+key+".", message)
		case v.isList():
			if len(v[0].raw) <= maxFieldBytes && !isLines(v) {
				fields = append(fields, field{path + key, v[0].raw, name + key})
			}
		case !hasFrames(v.text()):
			fields = append(fields, field{path + key, v.text(), name + key})
		}
	}
	return fields
}

func hasFrames(text string) bool {
	return strings.Contains(text, "\tat ") || strings.Contains(text, "  at ")
}

// jsonLevel also takes syslog's numbers, as journald and GELF give them.
func jsonLevel(text string) string {
	if len(text) == 1 && text[0]-'0' < 8 {
		return [...]string{"FATAL", "FATAL", "FATAL", "ERROR", "WARN", "INFO", "INFO", "DEBUG"}[text[0]-'0']
	}
	return levelOf(strings.ToUpper(strings.TrimSpace(text)))
}

func jsonTime(text string) string {
	if stamp, _, size := readTime(text); size > 0 {
		return stamp
	}
	return fromEpoch(text)
}
