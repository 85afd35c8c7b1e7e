"""ONNX graphs of the models, and Parquet copies of the data sets."""
