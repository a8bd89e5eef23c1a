//! Rewrites an ONNX model's uint8 matrix weights as int8, which gives the same results.
//!
//! Most quantised exports on the hub are uint8. rten packs only int8 weights ahead of time, and
//! converts the others on every run, which takes several times as long as a short query itself.

use std::collections::{HashMap, HashSet};

use prost::bytes::Bytes;
use prost::{DecodeError, Message};

const UINT8: i32 = 2;
const INT8: i32 = 3;

// The parts of `onnx.proto` that inference needs. What is only passed through stays encoded.

#[derive(Message)]
struct Model {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(message, required, tag = "7")]
    graph: Graph,
    #[prost(bytes = "bytes", repeated, tag = "8")]
    opset_imports: Vec<Bytes>,
}

#[derive(Message)]
struct Graph {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    nodes: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "5")]
    initializers: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "11")]
    inputs: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "12")]
    outputs: Vec<Bytes>,
    #[prost(bytes = "bytes", repeated, tag = "13")]
    value_infos: Vec<Bytes>,
}

#[derive(Message)]
struct Node {
    #[prost(string, repeated, tag = "1")]
    inputs: Vec<String>,
    #[prost(string, tag = "4")]
    op_type: String,
}

#[derive(Message)]
struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(int32, repeated, tag = "5")]
    int32_data: Vec<i32>,
    #[prost(string, tag = "8")]
    name: String,
    #[prost(bytes = "bytes", tag = "9")]
    raw_data: Bytes,
    #[prost(bytes = "bytes", repeated, tag = "13")]
    external_data: Vec<Bytes>,
}

/// The rewritten model, or `None` if it has no such weights or keeps some in other files.
pub(super) fn with_signed_weights(onnx: Bytes) -> Result<Option<Vec<u8>>, DecodeError> {
    let mut model = Model::decode(onnx)?;
    let nodes: Vec<Node> = decode_all(&model.graph.nodes)?;
    let tensors: Vec<Tensor> = decode_all(&model.graph.initializers)?;
    let chosen = unsigned_weights(&nodes, &tensors);
    if chosen.is_empty() || tensors.iter().any(|tensor| !tensor.external_data.is_empty()) {
        return Ok(None);
    }
    for (encoded, mut tensor) in model.graph.initializers.iter_mut().zip(tensors) {
        if chosen.contains(&tensor.name) {
            tensor.data_type = INT8;
            tensor.raw_data = tensor.raw_data.iter().map(|byte| byte.wrapping_sub(128)).collect();
            tensor.int32_data.iter_mut().for_each(|value| *value = value.wrapping_sub(128));
            *encoded = tensor.encode_to_vec().into();
        }
    }
    Ok(Some(model.encode_to_vec()))
}

/// The names of the uint8 weights and zero points that serve one integer product and nothing else.
/// The product subtracts one from the other, so both can be shifted by the same amount.
fn unsigned_weights(nodes: &[Node], tensors: &[Tensor]) -> HashSet<String> {
    let unsigned = tensors.iter().filter(|tensor| tensor.data_type == UINT8);
    let mut uses: HashMap<&String, usize> = unsigned.map(|tensor| (&tensor.name, 0)).collect();
    for input in nodes.iter().flat_map(|node| &node.inputs) {
        uses.entry(input).and_modify(|count| *count += 1);
    }
    let pairs = nodes.iter().filter_map(|node| match (&*node.op_type, &node.inputs[..]) {
        ("MatMulInteger", [_, weights, _, zero_point]) => Some([weights, zero_point]),
        _ => None,
    });
    pairs
        .filter(|pair| pair.iter().all(|name| uses.get(name) == Some(&1)))
        .flatten()
        .cloned()
        .collect()
}

fn decode_all<T: Message + Default>(encoded: &[Bytes]) -> Result<Vec<T>, DecodeError> {
    encoded.iter().cloned().map(T::decode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A model of these operators, each reading the uint8 tensors `w` and `zero`.
    fn model(operators: &[&str]) -> Bytes {
        let node = |op_type: &&str| Node {
            inputs: ["x", "w", "x_zero", "zero"].map(String::from).into(),
            op_type: op_type.to_string(),
        };
        let tensor =
            |name: &str| Tensor { name: name.into(), data_type: UINT8, ..Tensor::default() };
        let weights = Tensor { raw_data: vec![0, 128, 255].into(), ..tensor("w") };
        let zero = Tensor { int32_data: vec![100], ..tensor("zero") };
        let graph = Graph {
            nodes: operators.iter().map(|it| node(it).encode_to_vec().into()).collect(),
            initializers: [weights, zero].map(|it| it.encode_to_vec().into()).into(),
            ..Graph::default()
        };
        Model { graph, ..Model::default() }.encode_to_vec().into()
    }

    #[test]
    fn weights_keep_their_distance_from_the_zero_point() {
        let signed = with_signed_weights(model(&["MatMulInteger"])).unwrap().unwrap();
        let graph = Model::decode(&*signed).unwrap().graph;
        let tensors: Vec<Tensor> = decode_all(&graph.initializers).unwrap();
        assert!(tensors.iter().all(|tensor| tensor.data_type == INT8));
        let distance = |byte: &u8| i32::from(byte.cast_signed()) - tensors[1].int32_data[0];
        assert_eq!(Vec::from_iter(tensors[0].raw_data.iter().map(distance)), [-100, 28, 155]);
    }

    #[test]
    fn weights_that_another_operator_reads_are_left_alone() {
        assert_eq!(with_signed_weights(model(&["MatMulInteger", "Gather"])), Ok(None));
    }
}
