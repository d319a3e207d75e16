# Builds $(BUILD)/find_path. See docs/other-languages.md.
BUILD ?= ../../target/cpp
PROTO ?= ../../proto
CXXFLAGS ?= -O0

# NavigationService and what it imports.
schema := $(patsubst %,waypost/v1/%.proto,common curve navigation path point quest) rpc_error.proto
generated := $(schema:%.proto=$(BUILD)/%.pb.cc) $(BUILD)/waypost/v1/navigation.grpc.pb.cc
flags := -std=c++17 -isystem $(BUILD) $(shell pkg-config --cflags grpc++ protobuf)

vpath %.proto $(PROTO)

$(BUILD)/find_path: $(BUILD)/find_path.o $(generated:.cc=.o)
	$(CXX) $(LDFLAGS) $^ $(shell pkg-config --libs grpc++ protobuf) -o $@

$(BUILD)/find_path.o: find_path.cc $(generated)
	$(CXX) $(flags) $(CXXFLAGS) -Wall -Wextra -Werror -c $< -o $@

$(generated:.cc=.o): %.o: %.cc
	$(CXX) $(flags) $(CXXFLAGS) -c $< -o $@

$(generated) &: $(schema)
	mkdir -p $(BUILD)
	protoc -I $(PROTO) -I . --cpp_out=$(BUILD) $(schema)
	protoc -I $(PROTO) --grpc_out=$(BUILD) --plugin=protoc-gen-grpc="$$(command -v grpc_cpp_plugin)" \
		waypost/v1/navigation.proto
