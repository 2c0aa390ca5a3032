// Written by `plugproof policy init`. It judges a mod by the calls that Claude Code found in its source.
// It does not see what a started program does.
const RULES = __RULES__

const REACH = new Map(Object.entries(RULES.reach))
const OWN_TIERS = ['prepend', 'append', 'builtin']

function objection(call) {
  if (!REACH.has(call)) return `$.${call} is not a call that this gate knows`
  if (RULES.denied.includes(call)) return `$.${call} is not allowed`
  if (REACH.get(call) > RULES.most) return `$.${call} has reach ${REACH.get(call)}, and the limit is ${RULES.most}`
  return ''
}

function refusal(e) {
  if (OWN_TIERS.includes(e.tier)) return ''
  if (e.unread.includes('modules')) return 'its mod could not be read'
  if (e.provides.modules.length === 0) return ''
  return e.uses.calls.map(objection).filter(Boolean).join('; ')
}

export function register(on) {
  on('plugin.register', ($, e, next) => {
    const why = refusal(e)
    return why ? { refuse: `Your organization's policy refuses this plugin: ${why}.` } : next(e)
  }).catch(($, e, next) => (next.called ? next(e) : { refuse: "Your organization's mod gate failed." }))
}
