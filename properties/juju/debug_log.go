package juju

import (
	"fmt"
	"strings"
	"time"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
)

const (
	controllerTag   = "controller-0"
	operationModule = "juju.worker.uniter.operation"
	engineModule    = "juju.worker.dependency"

	debugLevel sim.Level = "debug"
)

// logLine is one entry of juju debug-log.
type logLine struct {
	entity          string
	level           sim.Level
	module, message string
}

// DebugLog implements play.Logger, in the form of juju debug-log.
func (*instance) DebugLog(e sim.Event) string {
	var line logLine
	switch fact := e.Fact.(type) {
	case sim.Log:
		line = loggedBy(e.By, fact)
	case sim.Worker:
		line = workerLine(fact)
	case status.Hook:
		line = hookLine(fact)
	}
	if line.message == "" {
		return ""
	}
	at := sim.Epoch().Add(e.At).Format(time.TimeOnly)
	return fmt.Sprintf("%s: %s %s %s %s", line.entity, at, strings.ToUpper(string(line.level)), line.module, line.message)
}

func loggedBy(by sim.Identity, log sim.Log) logLine {
	about, message, _ := strings.Cut(log.Message, ": ")
	isUnit := strings.HasPrefix(about, log.Owner+"/")
	switch {
	case by.Role == sim.Subject:
		return logLine{controllerTag, log.Level, workerModule(by.Name), log.Message}
	case isUnit && log.Loose:
		return logLine{unitTag(about), log.Level, "unit." + about + ".juju-log", message}
	case isUnit:
		return logLine{unitTag(about), log.Level, "juju.worker.uniter", message}
	}
	return logLine{"application-" + log.Owner, log.Level, "juju.worker.caasoperator", log.Message}
}

// workerLine tells a worker of the dependency engine from one that a runner keeps for an application.
func workerLine(w sim.Worker) logLine {
	_, application, inRunner := strings.Cut(w.Name, "/")
	runner := workerModule(w.Name) + ".runner"
	switch {
	case inRunner && w.Running:
		return logLine{controllerTag, sim.Info, runner, fmt.Sprintf("start %q", application)}
	case w.Running:
		return logLine{controllerTag, debugLevel, engineModule, fmt.Sprintf("%q manifold worker started", w.Name)}
	case w.Crash == "":
		return logLine{}
	case inRunner:
		return logLine{controllerTag, sim.Error, runner, fmt.Sprintf("exited %q: %s", application, w.Crash)}
	}
	message := fmt.Sprintf("%q manifold worker returned unexpected error: %s", w.Name, w.Crash)
	return logLine{controllerTag, sim.Error, engineModule, message}
}

func hookLine(h status.Hook) logLine {
	const via = "(via hook dispatching script: dispatch)"
	switch h.Stage {
	case status.Succeeded:
		return logLine{unitTag(h.Unit()), sim.Info, operationModule, fmt.Sprintf("ran %q hook %s", h.Name, via)}
	case status.Failed:
		message := fmt.Sprintf("hook %q %s failed: %s", h.Name, via, h.Failure)
		return logLine{unitTag(h.Unit()), sim.Error, operationModule, message}
	}
	return logLine{}
}

func workerModule(worker string) string {
	name, _, _ := strings.Cut(worker, "/")
	return "juju.worker." + strings.ReplaceAll(name, "-", "")
}

func unitTag(unit string) string { return "unit-" + strings.ReplaceAll(unit, "/", "-") }
