"""The renderings of a report. Whatever an audited project wrote stays text in each."""
