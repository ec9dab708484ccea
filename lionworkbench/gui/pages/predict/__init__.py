"""The Predict page: new rows, their scores, and the what-if form."""
