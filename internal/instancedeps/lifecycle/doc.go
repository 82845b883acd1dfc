// Package lifecycle decides in which order an apply creates, updates and destroys
// objects, and whose failure skips whom. It adds waits to a [schedule.Schedule],
// and knows nothing of Terraform's graph or of how an operation is carried out.
//
// Two relations give the order, and both are transitive. An instance reads what
// the plan's table reaches from it: that is the configuration. An object uses what
// the records reach from it: that is the state. A destroy is late if it is of a
// deposed object or falls under create_before_destroy, and otherwise early. Below,
// "create" includes an update and the read of a data source.
//
//	this                 waits for                                        and is skipped with it
//	-------------------  -----------------------------------------------  ----------------------
//	a create             the early destroy of its own instance            yes
//	a create             the creates and early destroys of what it reads  yes
//	a create             the early destroys of what its old object uses   no
//	a destroy            the destroys of the objects that use it          yes
//	a late destroy       the creates of what reads or uses it             yes
//	a late destroy       the creates of what it uses                      yes
//	an update in place   the early destroys of the objects that use it    yes
//
// That is stock's order for the same instances written as separate blocks. It has
// three phases (early destroys, creates, late destroys), so it has no loop unless
// the table, the records or a provider's configuration bring one. The wait whose
// loss does the least harm then gives way.
//
// Two more sets of waits give way wherever they would close a loop. Those in
// stock_order.go keep the order between whole blocks that working configurations
// rely on. Those in replacement.go keep an old object until its replacement can
// be made.
//
// Under max_parallel, roll.go has each batch wait for the one before. Those waits
// never give way. The last row does, for an update that several batches stand on.
package lifecycle
