package juju

import (
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/story"
	"github.com/squall/squall/sim"
)

// Remark implements story.Reader.
func (jujuSubject) Remark(fact sim.Fact) story.Remark {
	standing := func(of, owner string, life status.Life, state string) story.Remark {
		return story.Remark{Sort: story.Status, Of: of, Owner: owner, Life: string(life), Gone: life == status.Removed, State: state}
	}
	switch fact := fact.(type) {
	case status.Application:
		remark := standing("application "+fact.Name, fact.Name, fact.Life, fact.Status.String())
		remark.IsOwner = true
		return remark
	case status.Unit:
		// An agent goes in and out of hooks all the time.
		agent := fact.Agent.Current
		if agent == status.Executing {
			agent = status.Idle
		}
		remark := standing("unit "+fact.Name(), fact.Application, fact.Life, fact.Workload.String()+" "+string(agent)+" "+fact.ProviderID)
		remark.Hooks = "hook of " + fact.Name()
		return remark
	case status.Storage:
		return standing("storage "+fact.ID, "", fact.Life, string(fact.Status))
	case status.Effect:
		return story.Remark{Sort: story.Effect, Of: fact.Name, Owner: fact.Application}
	case status.Hook:
		remark := story.Remark{Sort: story.HookEnds, Of: "hook of " + fact.Unit(), Owner: fact.Application, Routine: !fact.IsNotable()}
		switch fact.Stage {
		case status.Begun:
			remark.Sort = story.HookBegins
		case status.Failed:
			remark.Sort = story.HookFails
		}
		return remark
	}
	return story.Remark{}
}
