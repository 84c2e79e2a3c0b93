# Tansu stops and restarts threads with these two signals.
handle SIGPWR nostop noprint pass
handle SIGXCPU nostop noprint pass
