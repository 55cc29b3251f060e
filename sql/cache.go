package sql

const (
	maxCachedScripts = 128
	maxCachedBytes   = 256 << 10
)

// A scriptCache remembers recent scripts by their text. It keeps two generations,
// and drops the older when the newer fills, so a hit costs one map lookup.
type scriptCache struct {
	newer, older map[string]*Script
	newerBytes   int
}

func (c *scriptCache) get(text string) *Script {
	script := c.newer[text]
	if script == nil {
		if script = c.older[text]; script != nil {
			c.put(script)
		}
	}
	return script
}

func (c *scriptCache) put(script *Script) {
	if len(script.text) > maxCachedBytes/4 {
		return
	}
	if c.newer == nil || len(c.newer) == maxCachedScripts || c.newerBytes > maxCachedBytes {
		c.newer, c.older, c.newerBytes = map[string]*Script{}, c.newer, 0
	}
	c.newer[script.text] = script
	c.newerBytes += len(script.text)
}
