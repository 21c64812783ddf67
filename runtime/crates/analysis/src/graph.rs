//! A directed graph whose edges have a kind.

pub type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge<Kind> {
    pub from: NodeId,
    pub to: NodeId,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub struct Graph<Kind> {
    outgoing: Adjacency<Kind>,
    incoming: Adjacency<Kind>,
}

/// Edges grouped by one of their ends.
#[derive(Clone, Debug)]
struct Adjacency<Kind> {
    edges: Vec<Edge<Kind>>,
    /// For each node and one more, the index of its first edge.
    starts: Vec<u32>,
}

impl<Kind: Copy> Adjacency<Kind> {
    fn new(node_count: usize, edges: &[Edge<Kind>], get_end: fn(&Edge<Kind>) -> NodeId) -> Self {
        let mut starts = vec![0; node_count + 1];
        edges.iter().for_each(|edge| starts[get_end(edge) as usize] += 1);
        (0..node_count).for_each(|node| starts[node + 1] += starts[node]);
        let mut grouped = edges.to_vec();
        for edge in edges.iter().rev() {
            let start = &mut starts[get_end(edge) as usize];
            *start -= 1;
            grouped[*start as usize] = *edge;
        }
        Self { edges: grouped, starts }
    }

    #[inline]
    fn get(&self, node: NodeId) -> &[Edge<Kind>] {
        &self.edges[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

impl<Kind: Copy> Graph<Kind> {
    pub fn new(node_count: usize, edges: &[Edge<Kind>]) -> Self {
        Self {
            outgoing: Adjacency::new(node_count, edges, |edge| edge.from),
            incoming: Adjacency::new(node_count, edges, |edge| edge.to),
        }
    }

    pub fn node_count(&self) -> usize {
        self.outgoing.starts.len() - 1
    }

    #[inline]
    pub fn outgoing(&self, node: NodeId) -> &[Edge<Kind>] {
        self.outgoing.get(node)
    }

    #[inline]
    pub fn incoming(&self, node: NodeId) -> &[Edge<Kind>] {
        self.incoming.get(node)
    }
}

/// A depth-first search that can be continued from further roots.
#[derive(Clone, Debug)]
pub struct DepthFirstSearch {
    pub is_visited: Vec<bool>,
    postorder: Vec<NodeId>,
    stack: Vec<(NodeId, bool)>,
}

impl DepthFirstSearch {
    pub fn new(node_count: usize) -> Self {
        Self { is_visited: vec![false; node_count], postorder: Vec::new(), stack: Vec::new() }
    }

    /// Visits what `root` reaches through the edges that `follows` accepts. Returns whether `root` was new.
    pub fn visit<Kind: Copy>(&mut self, graph: &Graph<Kind>, root: NodeId, follows: impl Fn(Kind) -> bool) -> bool {
        let is_new = !self.is_visited[root as usize];
        self.stack.push((root, false));
        while let Some((node, is_finished)) = self.stack.pop() {
            if is_finished {
                self.postorder.push(node);
            } else if !std::mem::replace(&mut self.is_visited[node as usize], true) {
                self.stack.push((node, true));
                let edges = graph.outgoing(node).iter().filter(|edge| follows(edge.kind));
                self.stack.extend(edges.map(|edge| (edge.to, false)));
            }
        }
        is_new
    }

    /// The visited nodes, each ahead of its successors except in loops.
    pub fn into_reverse_postorder(mut self) -> Vec<NodeId> {
        self.postorder.reverse();
        self.postorder
    }
}
