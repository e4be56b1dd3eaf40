//! Jobwright's scenario format: manifests, scripted pods, timed actions and expectations.
