"""Taking a model elsewhere: as one ONNX file, in floats or in 8-bit integers."""
