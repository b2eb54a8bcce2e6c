# A job that was killed runs again, and training then resumes from its checkpoint.
rerun-incomplete: true
show-failed-logs: true
# One failed backbone should not stop days of other training.
keep-going: true
