package edits

import "regexp"

// What the names and descriptions of fields say, by the conventions of Kubernetes' APIs.
var (
	countName = regexp.MustCompile(`(?i:^(size|count|instances|members|nodes|shards|workers|servers|agents|brokers)$)|` +
		`^(replicas?|parallelism)$|(Replicas|Instances|Members|Nodes|Shards|Workers)$|` +
		`(?i:(cluster|group|pool)size|(replica|instance|member|node|shard|worker|server|pod)s?count)$`)
	// A lower bound only goes down and an upper bound only up, so that they never cross.
	lowerBound = regexp.MustCompile(`^min([A-Z]|imum|$)|[a-z]Min([A-Z]|$)|(?i:request)s?$`)
	upperBound = regexp.MustCompile(`^max([A-Z]|imum|$)|[a-z]Max([A-Z]|$)|(?i:cpu|memory)Limit$|^limits$`)
	// storageName is of what can grow and never shrink.
	storageName = regexp.MustCompile(`(?i)storage|disk|volume|capacity|persist|pvc|claim`)
	secondsName = regexp.MustCompile(`(?i)seconds|secs?$|timeout|period|interval|delay`)
	portName    = regexp.MustCompile(`^port$|[a-z]Port$`)
	versionName = regexp.MustCompile(`^(version|tag)$|[a-z](Version|Tag)$`)
	imageName   = regexp.MustCompile(`^image$|[a-z]Image$|^imageName$`)
	// settingsName is of a map that takes any key.
	settingsName = regexp.MustCompile(`(?i)(labels|annotations|config|configs|configuration|settings|env|environment|` +
		`vars|variables|params|parameters|options|properties|data|tags)$`)

	holdName = regexp.MustCompile(`(?i)pause|suspend|hibernat|^stop(ped)?$|^shutdown$|unmanaged|maintenance|dryrun|` +
		`^disabled?$|(skip|disable|stop)reconcil`)
	runName    = regexp.MustCompile(`(?i)^(enabled?|active|running|managed|started)$`)
	switchName = regexp.MustCompile(`(?i)^(enable|create$|use)|enabled$`)
	holdValue  = regexp.MustCompile(`(?i)^(paused?|suspend(ed)?|hibernated?|stop(ped)?|halted|` +
		`unmanaged|removed|manual|supervised|external|ondelete)$`)

	// outsideName is of what names something else, which would have to exist.
	outsideName = regexp.MustCompile(`(?i:secret|password|credential|token|issuer|bucket|endpoint|address|configmap|` +
		`existing|selector|matchlabels)|(^|[a-z])(Refs?|Reference|URLs?|Urls?|URI|Host|Key)$|^(ref|urls?|uri|host|key)$`)
	// secretName and hasLogin are of what is never written into a step.
	secretName = regexp.MustCompile(`(?i)secret|passw|credential|token|(api|access|private).?key`)
	hasLogin   = regexp.MustCompile(`(?i)://[^/]*@|(passw[a-z]*|secret|token)[=:]`)
	// otherName is of text that is not taken over from another sample.
	otherName = regexp.MustCompile(`(?i)(name|namespace|class|account|kind|apiversion|group|id)s?$`)
	// featureName is of what needs more than a plain cluster has.
	featureName = regexp.MustCompile(`(?i)tls|ssl|cert|auth|oidc|ldap|kerberos|encrypt|vault|istio|openshift|route|gateway|` +
		`(service|pod)monitor|prometheusrule|backup|restore|recover|snapshot(s|class)?$|^(s3|gcs|azure|aws|gcp)`)
	// delicateName is of what keeps pods from running, or ends them, unless it suits the rest.
	delicateName = regexp.MustCompile(`(?i)^host[a-z]|nodeport|privileged|^runas|successthreshold|^partition$|ordinal|` +
		`restartpolicy|dnspolicy|accessmode|volumemode|ipfamil|^protocol$|^medium$|activedeadline|^ttl|ttl(seconds)?$|` +
		`expir|priority|defaultmode|generation$|revision$|(?-i:^[ug]?id$|I[Dd]$)`)

	saysFixed = regexp.MustCompile(`(?im)immutable|^deprecated|deprecated:|(field|this) (is|has been) deprecated|` +
		`(cannot|can't|can not|must not|may not|should not) be (changed|updated|modified)|not (mutable|updatable)`)
	saysOptional = regexp.MustCompile(`(?i)optional|default|omitted|unset|unspecified|not (set|specified|provided|given)`)
)
