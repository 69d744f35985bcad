"""The DAG factory and the plugin. Importing them loads no numeric library and opens nothing."""

DAG_PREFIX = "psi_"
#: The XCom key under which a task leaves the cause of its failure, for the plugin to show.
CAUSE = "failure_cause"
