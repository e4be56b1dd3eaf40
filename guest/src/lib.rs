//! Jobwright's core: every Job, CronJob and TTL decision, as pure functions.
